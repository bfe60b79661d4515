from .claims import claim as claim
from .exercises import check as check
from .exercises import solution as solution
from .opening import start as start
from .settings import check_settings as check_settings
from .simulated_files import example_files as example_files
from .widgets import explore as explore
from .widgets import listen as listen
