"""What the user gave: settings, the names of models, and house style."""
