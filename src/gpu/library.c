#include "gpu/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/status.h"

const char *pf_library_bind(void *library, const char *const *names, size_t count,
                            void *functions) {
    for (size_t i = 0; i < count; i++) {
        void *const address = dlsym(library, names[i]);
        if (!address)
            return names[i];
        memcpy((char *)functions + i * sizeof address, (const void *)&address, sizeof address);
    }
    return NULL;
}

void *pf_library_find_cuda(const char *name) {
    const char *const toolkits[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                                    secure_getenv("CONDA_PREFIX"), "/usr/local/cuda", "/opt/cuda"};
    static const char *const folders[] = {"lib64", "lib"};
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < PF_COUNT(toolkits); i++) {
        if (!toolkits[i] || !toolkits[i][0])
            continue;
        for (size_t j = 0; j < PF_COUNT(folders) && !library; j++) {
            char path[PATH_MAX];
            if (snprintf(path, sizeof path, "%s/%s/%s", toolkits[i], folders[j], name) < PATH_MAX)
                library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        }
    }
    return library;
}
