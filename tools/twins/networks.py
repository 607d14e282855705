"""The twin of each network, by Paraph's name for it."""

from idn import Idn, IdnEsa, IdnOriginal, IdnSe
from stroke_match import StrokeMatch
from towers import OsvNet, SigNet, Tssn, TwinCnn
from trace_match import TraceMatch
from twin import Twin

TWINS: dict[str, type[Twin]] = {
    "twin-cnn": TwinCnn,
    "osvnet": OsvNet,
    "tssn": Tssn,
    "signet": SigNet,
    "stroke-match": StrokeMatch,
    "trace-match": TraceMatch,
    "idn-original": IdnOriginal,
    "idn-se": IdnSe,
    "idn-esa": IdnEsa,
    "idn": Idn,
}
