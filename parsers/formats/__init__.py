"""What is special to each framework, one file each."""
