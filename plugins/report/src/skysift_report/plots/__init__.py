"""The figures. Each function takes a `Scene`, and gives a `Plot`, or None where the data cannot fill one."""
