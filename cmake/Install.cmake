# The installed tree holds no absolute path: the command finds the library relative to itself.
install(TARGETS zeshim_shim zeshim_cli)
install(DIRECTORY conf/ DESTINATION ${CMAKE_INSTALL_DATADIR}/zeshim FILES_MATCHING PATTERN *.toml)
install(FILES ${PROJECT_BINARY_DIR}/share/zeshim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/share/zeshim.bash RENAME zeshim
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh searches only the second under /usr, and only the first under /usr/local.
foreach(folder site-functions vendor-completions)
  install(FILES ${PROJECT_BINARY_DIR}/share/_zeshim
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()
install(FILES LICENSE RENAME copyright TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The zeshim authors")
set(CPACK_PACKAGE_VENDOR "The zeshim authors")
set(CPACK_PACKAGE_FILE_NAME zeshim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION
  "Rebuilds the spilling kernels of unmodified Intel GPU programs with more
registers, emulates launch calls that a driver lacks, and logs each decision.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libze1 | level-zero")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\.git)/")
include(CPack)
