"""From a URL to its bytes: each hop checked, and each site treated politely."""
