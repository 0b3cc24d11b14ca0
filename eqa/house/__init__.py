"""The House model, its file, and what follows from it: meshes, relations and free space."""
