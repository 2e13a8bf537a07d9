from . import network as network
from . import options as options
