#include <catch2/catch_test_macros.hpp>
#include <set>

#include "base/file.hpp"
#include "tests/config/helpers.hpp"

namespace zeshim::test {
namespace {

using Variables = std::map<std::string, std::string>;

// These alone, even if the tests themselves run inside a job.
Variables launcher(Variables variables) {
    for (const char* name :
         {"ZESHIM_RUN_ID", "SLURM_JOB_ID", "SLURM_PTY_PORT", "SLURM_PROCID", "PMIX_NAMESPACE",
          "PMIX_RANK", "OMPI_MCA_ess_base_jobid", "OMPI_COMM_WORLD_RANK", "PALS_APID",
          "PALS_RANKID", "I_MPI_HYDRA_UUID", "PMI_KVSNAME", "PMI_JOBID", "PMI_RANK"}) {
        variables.try_emplace(name, "");
    }
    return variables;
}

std::string job_with(const Variables& variables) {
    const ScopedEnvironment scoped(launcher(variables));
    return environment::job_id().value_or("none");
}

std::optional<std::uint32_t> rank_with(const Variables& variables) {
    const ScopedEnvironment scoped(launcher(variables));
    return environment::rank();
}

}  // namespace

TEST_CASE("folders follow their own variable, then XDG, then home") {
    const ScopedEnvironment home({{"HOME", "/home/ada"},
                                  {"ZESHIM_LOG_DIR", ""},
                                  {"ZESHIM_CACHE_DIR", ""},
                                  {"XDG_STATE_HOME", "relative/is/ignored"},
                                  {"XDG_CACHE_HOME", "/fast/"}});
    CHECK(environment::log_dir() == "/home/ada/.local/state/zeshim/logs");
    CHECK(environment::cache_dir() == "/fast/zeshim");
    const ScopedEnvironment homeless({{"HOME", ""}, {"ZESHIM_CACHE_DIR", "here"}});
    CHECK(environment::log_dir().empty());
    CHECK(environment::cache_dir() == absolute_path("here"));
}

TEST_CASE("two launches never share a job id") {
    const std::vector<Variables> launches{
        {{"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "0"}},
        {{"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "1"}},
        {{"PMIX_NAMESPACE", "1"}, {"OMPI_MCA_orte_precondition_transports", "a"}},
        {{"PMIX_NAMESPACE", "1"}, {"OMPI_MCA_orte_precondition_transports", "b"}},
        {{"OMPI_MCA_ess_base_jobid", "1"}},
        {{"PALS_APID", "1"}},
        {{"I_MPI_HYDRA_UUID", "1"}},
        {{"PMI_JOBID", "1"}},
        {},
    };
    std::set<std::string> ids;
    for (const Variables& launch : launches) ids.insert(job_with(launch));
    CHECK(ids.size() == launches.size());
    CHECK(ids.contains("slurm-7-1"));
}

TEST_CASE("under mpirun in a Slurm job, ranks inside and outside a step share an id") {
    CHECK(job_with({{"PMIX_NAMESPACE", "n"}, {"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", ""}}) ==
          job_with({{"PMIX_NAMESPACE", "n"}, {"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "3"}}));
    CHECK(rank_with({{"OMPI_COMM_WORLD_RANK", "5"}, {"SLURM_PROCID", "0"}}) == 5);
}

TEST_CASE("a batch script or an interactive shell is no launch") {
    CHECK(job_with({{"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", ""}}) == "none");
    CHECK(job_with({{"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "4294967290"}}) == "none");
    CHECK(job_with({{"SLURM_JOB_ID", "7"},
                    {"SLURM_STEP_ID", "0"},
                    {"SLURM_STEP_NUM_TASKS", "1"},
                    {"SLURM_PTY_PORT", "4000"}}) == "none");
}

TEST_CASE("a rank is a whole number from any launcher") {
    for (const char* name : {"PMIX_RANK", "PALS_RANKID", "PMI_RANK", "SLURM_PROCID"}) {
        CHECK(rank_with({{name, "12"}}) == 12);
    }
    CHECK_FALSE(rank_with({{"PMI_RANK", "-1"}}));
    CHECK_FALSE(rank_with({{"PMI_RANK", "1x"}}));
}

TEST_CASE("a run id is new, or given, and safe in a file name") {
    const ScopedEnvironment alone(launcher({}));
    CHECK(environment::run_id() != environment::run_id());
    const ScopedEnvironment given(launcher({{"ZESHIM_RUN_ID", "../a b.c"}, {"PALS_APID", "1"}}));
    CHECK(environment::run_id() == "___a_b_c");
}

}  // namespace zeshim::test
