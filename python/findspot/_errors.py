"""What findspot raises, beside the usual `OSError`s."""


class FindspotError(Exception):
    """The base of findspot's own exceptions."""


class InputError(FindspotError, ValueError):
    """An argument or a file cannot be used."""


class QueryError(InputError):
    """A query cannot be read, or this library's extractor cannot answer it."""


class PhotoError(InputError):
    """An image cannot be decoded, or its file is out of reach."""


class NotFoundError(FindspotError, LookupError):
    """The library has no such photo, region, cluster, keyword or saved search."""


class ModelError(FindspotError):
    """The extractor's model cannot be fetched or loaded."""
