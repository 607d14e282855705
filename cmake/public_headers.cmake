# An install script has no policies of its own.
cmake_policy(VERSION 3.22)

# Copies the libraries' headers to FOLDER/paraph/. The copies include one another as
# "paraph/engine/tensor.h", so another project's own engine/ or models/ never stands in for ours.
function(paraph_copy_headers source folder)
  file(GLOB_RECURSE headers RELATIVE ${source}
    ${source}/kernels/*.h ${source}/kernels/*.cuh ${source}/engine/*.h ${source}/models/*.h)
  foreach(header IN LISTS headers)
    file(READ ${source}/${header} text)
    string(REGEX REPLACE "#include \"(kernels|engine|models)/" "#include \"paraph/\\1/" text "${text}")
    # This leaves a file alone that has not changed.
    file(CONFIGURE OUTPUT ${folder}/paraph/${header} CONTENT "@text@" @ONLY)
  endforeach()
  list(TRANSFORM headers PREPEND ${source}/)
  set(paraph_copied_headers ${headers} PARENT_SCOPE)
endfunction()
