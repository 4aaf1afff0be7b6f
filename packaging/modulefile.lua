-- The tarball has this as share/modulefiles/ompi-cuda-aware/VERSION.lua, and it works wherever
-- that is unpacked. If you copy it elsewhere, set root to the unpacked folder.
local root = myFileName():match("^(.*)/share/modulefiles/")
if not root or not isFile(pathJoin(root, "bin/ompi-cuda-info")) then
    LmodError("Set root in " .. myFileName() .. " to the folder that holds bin/ompi-cuda-info")
end

whatis("Description: CUDA-awareness plugin and diagnostic command for Open MPI")
help([[
Run ompi-cuda-info to learn whether the loaded Open MPI accepts CUDA device buffers.
Programs get the answer once the plugin is in place: ompi-cuda-info install
]])

prepend_path("PATH", pathJoin(root, "bin"))
prepend_path("CPATH", pathJoin(root, "include"))
prepend_path("CMAKE_PREFIX_PATH", root)
prepend_path("PKG_CONFIG_PATH", pathJoin(root, "share/pkgconfig"))
setenv("OMPI_CUDA_AWARE_ROOT", root)
