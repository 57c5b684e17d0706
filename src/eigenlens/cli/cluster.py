"""The ``--cluster`` option, for the commands that can run on many machines."""

from typing import Annotated, TypeAlias

from cyclopts import Parameter

ClusterAddress: TypeAlias = Annotated[
    str | None,
    Parameter(
        name="--cluster",
        help="A Dask scheduler to run on, such as tcp://HOST:8786. Its workers must see your files at the same paths.",
    ),
]
