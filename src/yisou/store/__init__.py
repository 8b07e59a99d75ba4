"""The data folder and its SQLite files."""

from yisou.store.database import FORMAT_VERSION, Database
from yisou.store.folder import create_folder, default_folder, erase, replace_file

__all__ = ["FORMAT_VERSION", "Database", "create_folder", "default_folder", "erase", "replace_file"]
