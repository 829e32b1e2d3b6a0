# The public names of `meshclash.plugins`. Type checkers read this file, and so does lazy_loader.
# lazy_loader takes imports from this folder only, so a name from a lower layer passes through the
# module of its topic here.

from .context import RuleContext as RuleContext
from .editing import Overlay as Overlay
from .editing import OverlayContext as OverlayContext
from .editing import Tool as Tool
from .editing import ToolContext as ToolContext
from .option import Option as Option
from .page import Page as Page
from .plugin import Plugin as Plugin
from .reader import ReadContext as ReadContext
from .reader import Reader as Reader
from .report import Illustrator as Illustrator
from .report import Report as Report
from .report import ReportContext as ReportContext
from .results import CheckResult as CheckResult
from .results import ClashResult as ClashResult
from .results import FileResult as FileResult
from .results import Resolved as Resolved
from .results import Skip as Skip
from .rule import Finding as Finding
from .rule import Rule as Rule
from .rule import Scope as Scope
from .rule import Severity as Severity
from .rule import Skipped as Skipped
from .surface import Surface as Surface
from .text import coordinates as coordinates
from .text import counted as counted
from .text import escape_controls as escape_controls
from .text import format_length as format_length
from .text import inert as inert
from .text import pluralize as pluralize
from .text import unit_factor as unit_factor
