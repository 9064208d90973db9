"""The build hook that puts the isosweep command into a wheel. "make dist" sets the variables that it reads."""

import os
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The Linux binaries load glibc, without needing any versioned symbol. Go 1.27 needs macOS 13.
WHEEL_PLATFORMS = {
    "linux-amd64": "manylinux_2_17_x86_64",
    "linux-arm64": "manylinux_2_17_aarch64",
    "darwin-amd64": "macosx_13_0_x86_64",
    "darwin-arm64": "macosx_13_0_arm64",
}


class BinaryHook(BuildHookInterface):  # type: ignore[type-arg]
    """Adds the binary at WHEEL_BINARY, which was built for WHEEL_PLATFORM. Without WHEEL_BINARY, the wheel is pure Python."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        binary = os.environ.get("WHEEL_BINARY")
        if not binary:
            return
        platform = os.environ.get("WHEEL_PLATFORM")
        if platform not in WHEEL_PLATFORMS:
            raise ValueError(f"WHEEL_PLATFORM is {platform!r}; it must be one of {', '.join(WHEEL_PLATFORMS)}")
        build_data["shared_scripts"] = {binary: "isosweep"}
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{WHEEL_PLATFORMS[platform]}"
