"""A published deposit, or any unfamiliar files, to a sheet: fetch, unpack, list and infer."""
