"""What a fit minimises and is judged by, one loss a file."""
