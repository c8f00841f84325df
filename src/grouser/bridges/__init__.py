"""Grouser in other programs' loops: as an FMI unit, and as a ROS 2 node. No physics or validation lies here."""
