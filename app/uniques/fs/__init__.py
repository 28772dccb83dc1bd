"""Lists, opens and publishes files, on local disks and Hadoop file systems."""
