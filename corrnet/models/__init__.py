"""Circuit models behind one interface. They make responses and compute no statistics."""
