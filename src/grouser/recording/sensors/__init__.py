"""Reading a vehicle's sensors: as arrays, as channels, and by casting the rays of its scans."""
