"""What is sent to the terminal itself, beside the screen's text."""
