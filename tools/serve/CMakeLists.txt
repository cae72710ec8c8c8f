include(${PROJECT_SOURCE_DIR}/cmake/Llhttp.cmake)
proactor_tool(proactor-serve
  NEEDS proactor_llhttp FROM "llhttp (libllhttp-dev, or node-llhttp on Debian 12)")
