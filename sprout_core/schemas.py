from pydantic import BaseModel


class Schema(BaseModel, defer_build=True):
    # Built on first use, since a command imports a hundred of these and uses a few.
    pass
