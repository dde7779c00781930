"""The functions of `scipy.special`, which is loaded at the first call of one.

It takes a fifth of a command's start, and most commands call none.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def _deferred(name: str) -> Callable[..., Any]:
    function = None

    def call(*arguments: Any, **options: Any) -> Any:
        nonlocal function
        function = function or getattr(import_module("scipy.special"), name)
        return function(*arguments, **options)

    return call


bdtr = _deferred("bdtr")
bdtrc = _deferred("bdtrc")
betainc = _deferred("betainc")
betaincinv = _deferred("betaincinv")
chdtrc = _deferred("chdtrc")
entr = _deferred("entr")
erf = _deferred("erf")
expit = _deferred("expit")
gammaln = _deferred("gammaln")
logit = _deferred("logit")
logsumexp = _deferred("logsumexp")
ndtri = _deferred("ndtri")
softmax = _deferred("softmax")
xlog1py = _deferred("xlog1py")
xlogy = _deferred("xlogy")
