"""The built-in reports. Each has its own module."""

from meshclash.builtin.reports.bcf import BcfReport
from meshclash.builtin.reports.csv import CsvReport
from meshclash.builtin.reports.github import GitHubReport
from meshclash.builtin.reports.html import HtmlReport
from meshclash.builtin.reports.json import JsonReport
from meshclash.builtin.reports.junit import JUnitReport
from meshclash.builtin.reports.sarif import SarifReport
from meshclash.builtin.reports.text import TextReport

REPORTS = (
    TextReport(),
    JsonReport(),
    HtmlReport(),
    CsvReport(),
    BcfReport(),
    JUnitReport(),
    SarifReport(),
    GitHubReport(),
)
