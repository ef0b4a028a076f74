"""Code shared by all services: the artifact store, the stage interface, file readers and errors."""
