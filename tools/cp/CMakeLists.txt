proactor_tool(proactor-cp)
