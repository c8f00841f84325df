"""Logs of a robot's commands and odometry, from tables and ROS bags."""
