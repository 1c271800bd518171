"""Free text: what each shape of line holds."""
