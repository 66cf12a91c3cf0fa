"""The built-in judges. Each is a function from claims to rulings, as a user's own judge is."""
