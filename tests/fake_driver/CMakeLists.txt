add_library(zeshim_fake_objects OBJECT
  compiler.cpp device.cpp entry_points.cpp execution.cpp kernels.cpp lists.cpp modules.cpp workers.cpp
  zebin.cpp)
target_link_libraries(zeshim_fake_objects PUBLIC dep::level_zero dep::spirv)

# Two files, so that one process can have two drivers.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: ze*; local: *; };")
foreach(driver zeshim_fake_driver zeshim_fake_driver_twin)
  add_library(${driver} MODULE no_executor.cpp)
  target_link_libraries(${driver} PRIVATE zeshim_fake_objects Threads::Threads)
  target_link_options(${driver} PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endforeach()

add_library(zeshim_fake_client STATIC client.cpp spirv_builder.cpp)
target_link_libraries(zeshim_fake_client PUBLIC zeshim_formats dep::level_zero ${CMAKE_DL_LIBS})
target_compile_definitions(zeshim_fake_client PUBLIC
  ZESHIM_FAKE_DRIVER="$<TARGET_FILE:zeshim_fake_driver>"
  ZESHIM_FAKE_DRIVER_TWIN="$<TARGET_FILE:zeshim_fake_driver_twin>")
add_dependencies(zeshim_fake_client zeshim_fake_driver zeshim_fake_driver_twin)

add_executable(zeshim_fake_app app.cpp)
target_link_libraries(zeshim_fake_app PRIVATE zeshim_fake_client)
