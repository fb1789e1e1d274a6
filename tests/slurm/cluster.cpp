#include "tests/slurm/cluster.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cstdio>
#include <filesystem>
#include <set>

#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

constexpr int guest_id = 65534;
constexpr int longest_life_seconds = 580;

// Below the ports that the kernel gives out by itself, so that it stays free.
int free_port() {
    static int next = 20000 + getpid() % 1000 * 10;
    for (;; ++next) {
        const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
        const sockaddr_in address{AF_INET, htons(next), {htonl(INADDR_LOOPBACK)}};
        const bool is_free =
            bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
        close(descriptor);
        if (is_free) return next++;
        REQUIRE(next < 32000);
    }
}

std::string configuration(const TempDir& dir) {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    const std::string whole(name.data());
    const std::string host = whole.substr(0, whole.find('.'));
    std::string text = R"(ClusterName=test
SlurmUser=root
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1500
MpiDefault=none
ProctrackType=proctrack/linuxproc
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
MailProg=/bin/true
MessageTimeout=60
)";
    text += "SlurmctldHost=" + host + "(127.0.0.1)\nSlurmctldPort=" + std::to_string(free_port()) +
            "\nAuthInfo=socket=" + dir / "munge.socket" + "\nStateSaveLocation=" + dir / "state" +
            "\nSlurmctldPidFile=" + dir / "slurmctld.pid" + "\nSlurmdPidFile=" + dir / "%n.pid" +
            "\nSlurmdSpoolDir=" + dir / "%n" + '\n';
    for (const std::string node : {"n1", "n2", "n3"}) {
        make_dirs(dir / node);
        text.append("NodeName=").append(node).append(" NodeHostname=").append(host);
        text.append(" NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000 Port=")
            .append(std::to_string(free_port())) += '\n';
    }
    return text + "PartitionName=all Nodes=ALL Default=YES State=UP\n";
}

}  // namespace

Cluster::Cluster() {
    require_that(geteuid() == 0, "root, to run Slurm's daemons");
    for (const char* daemon : {"munged", "slurmctld", "slurmd"})
        require_that(exists(std::string("/usr/sbin/") + daemon), daemon);
    std::filesystem::permissions(dir.path(), std::filesystem::perms(0755));
    make_dirs(dir / "guest");
    REQUIRE(chown((dir / "guest").c_str(), guest_id, guest_id) == 0);
    dir.write("slurm.conf", configuration(dir));

    run_ok(command({"/usr/sbin/mungekey", "--keyfile", dir / "munge.key"}));
    start({"/usr/sbin/munged", "--foreground", "--force", "--socket", dir / "munge.socket",
           "--key-file", dir / "munge.key", "--pid-file", dir / "munge.pid", "--seed-file",
           dir / "munge.seed"});
    REQUIRE(eventually([&] { return exists(dir / "munge.socket"); }));
    start({"/usr/sbin/slurmctld", "-D"});
    for (const char* node : {"n1", "n2", "n3"}) start({"/usr/sbin/slurmd", "-D", "-N", node});
    REQUIRE(eventually([&] {
        return run(command({"sinfo", "-h", "-o", "%D %t"})).out == "3 idle\n";
    }));
}

// A job's processes are not in its daemon's group.
Cluster::~Cluster() {
    try {
        run(command({"scancel", "--partition", "all"}));
        eventually([&] { return run(command({"squeue", "-h"})).out.empty(); });
    } catch (const std::exception& error) {
        std::fprintf(stderr, "jobs may be left: %s\n", error.what());
    }
}

void Cluster::start(const Arguments& words) {
    Command daemon = command(words);
    daemon.timeout_seconds = longest_life_seconds;
    daemons_.emplace_back(daemon);
}

Command Cluster::command(const Arguments& words, const Environment& more) const {
    const Environment usual{{"SLURM_CONF", dir / "slurm.conf"},
                            {"HOME", dir.path()},
                            {"ZESHIM_SITE_CONFIG", "/dev/null"}};
    return {.argv = words, .env = merged(usual, more), .dir = dir.path(), .timeout_seconds = 300};
}

Command Cluster::as_guest(const Arguments& words, const Environment& more) const {
    const std::string id = std::to_string(guest_id);
    return command(joined({"setpriv", "--reuid", id, "--regid", id, "--clear-groups"}, words),
                   merged({{"HOME", dir / "guest"}}, more));
}

std::string Cluster::submit(const Arguments& flags, const std::string& script) const {
    Command sbatch = command(joined({"sbatch", "--parsable"}, flags));
    sbatch.input = "#!/bin/sh -e\n" + script + '\n';
    return lines(run_ok(sbatch).out).at(0);
}

std::string Cluster::final_state(const std::string& job) const {
    while (!run_ok(command({"squeue", "-h", "-j", job})).out.empty()) usleep(300'000);
    std::set<std::string> states;
    for (const std::string& state :
         lines(run_ok(command({"squeue", "-h", "-t", "all", "-j", job, "-o", "%T"})).out))
        states.insert(state);
    return states.size() == 1 ? *states.begin() : "of several kinds";
}

}  // namespace zeshim::test
