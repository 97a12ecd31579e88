"""Every operation, once: role checks, and whatever joins two rooms."""
