from . import balanced as balanced
from . import linear as linear
from . import prism as prism
from . import split as split
