"""Print the folder under a prefix in which this Python looks, or would look, for packages."""

import site
import sys
import sysconfig

prefix = sys.argv[1].rstrip("/")
searched = [folder for folder in site.getsitepackages() if folder.startswith(f"{prefix}/lib")]
usual = sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix})
print(searched[0] if searched else usual)
