"""Reading AIS files as people have them."""
