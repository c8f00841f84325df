"""A vehicle as a ROS 2 node. Only `node` and `messages` import ROS, which is the user's own."""
