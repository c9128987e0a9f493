# No API belongs here: an install replaces this file with the empty one that rosidl generates.
# In a checkout, this line finds the generated msg and srv modules in the installed copy.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
