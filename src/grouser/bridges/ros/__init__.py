"""A vehicle as a ROS 2 node. Only `node`, `publishing` and `messages` import ROS, which is the user's own."""
