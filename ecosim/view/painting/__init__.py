"""What every picture is made with: colours, type, icons, shapes in bulk, and where the parts go."""
