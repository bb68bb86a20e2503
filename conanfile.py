"""Builds Taskwell's libraries against the system's dependencies. See docs/building.md."""

import os
import re

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy, load


class Taskwell(ConanFile):
    name = "taskwell"
    description = "Background work for C++ services"
    license = "MIT"
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options = {"shared": [True, False], "fPIC": [True, False], "parts": ["runtime", "jobs", "http"]}
    default_options = {"shared": False, "fPIC": True, "parts": "http"}
    implements = ["auto_shared_fpic"]
    exports_sources = (
        "CMakeLists.txt", "LICENSE", "*.md", "cmake/*", "docs/*", "examples/*", "include/*", "src/*", "web/*",
        "!build/*", "!*node_modules/*",
    )

    def set_version(self):
        project = load(self, os.path.join(self.recipe_folder, "CMakeLists.txt"))
        self.version = re.search(r"project\(taskwell VERSION (\S+)", project)[1]

    def validate(self):
        check_min_cppstd(self, 20)
        if self.settings.os != "Linux":
            raise ConanInvalidConfiguration("Taskwell runs on Linux only")

    def layout(self):
        cmake_layout(self)

    def generate(self):
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["TASKWELL_JOBS"] = self.options.parts != "runtime"
        toolchain.cache_variables["TASKWELL_HTTP"] = self.options.parts == "http"
        toolchain.cache_variables["TASKWELL_PROGRAMS"] = False
        toolchain.generate()

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self):
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"),
             excludes="*/LICENSE")

    def package_info(self):
        # Users get Taskwell's own CMake package, which finds the system's libraries.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["lib/cmake/taskwell"]
