<?xml version="1.0"?>
<!-- A made-up cart of 30 kg, with two driven wheels and a ball caster. -->
<robot name="cart">
  <link name="base_link">
    <inertial>
      <origin xyz="-0.12 0 0.06"/>
      <mass value="26"/>
      <inertia ixx="0.35" iyy="0.87" izz="1.05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="-0.15 0 0.06"/>
      <geometry><box size="0.6 0.36 0.2"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.38 0 -0.075"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
  </link>

  <link name="left_wheel">
    <inertial>
      <mass value="2"/>
      <inertia ixx="0.009" iyy="0.017" izz="0.009" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.125" length="0.06"/></geometry>
    </collision>
  </link>
  <joint name="left_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.22 0"/>
    <axis xyz="0 1 0"/>
  </joint>

  <link name="right_wheel">
    <inertial>
      <mass value="2"/>
      <inertia ixx="0.009" iyy="0.017" izz="0.009" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.125" length="0.06"/></geometry>
    </collision>
  </link>
  <joint name="right_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.22 0"/>
    <axis xyz="0 1 0"/>
  </joint>
</robot>
