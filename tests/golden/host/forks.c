// The faults behind the valgrind-fork logs: the first argument says how a child ends, the second how its parent does.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void end(char how) {
    char *block = malloc(4);
    if (how == 'a')
        abort();
    if (how == 'n')
        *(volatile char *)8 = 1;
    if (how == 'w')
        block[4] = 1;
    free(block);
}

int main(int argc, char **argv) {
    if (!fork()) {
        end(argv[1][0]);
        return 0;
    }
    wait(NULL);
    end(argv[argc - 1][0]);
}
