"""What a comparison gives: figures with intervals, findings, warnings and a signature."""
