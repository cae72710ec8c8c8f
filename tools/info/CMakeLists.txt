if(PKG_CONFIG_FOUND)
  pkg_check_modules(JSON_C QUIET IMPORTED_TARGET json-c>=0.14)
endif()
proactor_tool(proactor-info NEEDS PkgConfig::JSON_C FROM "json-c (libjson-c-dev) and pkg-config")
