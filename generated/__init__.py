"""Types made from the specs by `tox -e generate`. Never edit them."""
