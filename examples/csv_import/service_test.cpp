#include "service.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include <taskwell/testing.hpp>

namespace {

namespace fs = std::filesystem;
namespace tw = taskwell;
using namespace std::chrono_literals;

class SalesService : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "sales.XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder_ = name;
    open();
  }

  void TearDown() override {
    jobs_.reset();
    fs::remove_all(folder_);
  }

  void open() {
    jobs_ = std::make_unique<tw::Scheduler>(runtime_, folder_ / "jobs.db");
    sales::set_up(*jobs_, folder_ / "sales.db", file());
    jobs_->start();
  }

  std::string file() const { return folder_ / "sales.csv"; }
  void write(const std::string& text) const { std::ofstream{file(), std::ios::binary} << text; }

  void import(const std::string& text) {
    write(text);
    jobs_->run_trigger("nightly-sales");
    tw::testing::run_until_idle(*jobs_);
  }

  tw::JobInfo latest(const std::string& kind) const {
    return jobs_->get(jobs_->list({.kind = kind}).jobs.at(0).id);
  }

  std::string report() const {
    std::ostringstream text;
    text << std::ifstream{latest("write-report").files.at(0).path}.rdbuf();
    return text.str();
  }

  /// Gives a workflow whose import stored 10,000 of 15,000 lamps, and then failed on a bad row.
  tw::JobId fail_half_way() {
    import(lamps(15'000) + "lamp,?\n");
    const tw::JobInfo failed = latest("import-file");
    EXPECT_EQ(failed.progress.last_item, "10000 rows");
    return failed.workflow;
  }

  static std::string lamps(int count) {
    std::string text = "product,quantity\n";
    for (int row = 0; row < count; ++row) text += "lamp,1\n";
    return text;
  }

  fs::path folder_;
  std::shared_ptr<tw::testing::ManualClock> clock_ = std::make_shared<tw::testing::ManualClock>();
  tw::Runtime runtime_{{.clock = clock_}};
  std::unique_ptr<tw::Scheduler> jobs_;
};

TEST_F(SalesService, ReportsEachNightOnThatNightsFile) {
  write(lamps(25'000));
  tw::testing::run_for(*clock_, *jobs_, 24h);
  EXPECT_EQ(report(), "product,quantity\n\"lamp\",25000\n");
  const tw::Progress progress = latest("import-file").progress;
  EXPECT_EQ(progress.done, fs::file_size(file()));
  EXPECT_EQ(progress.percent, 100);

  write(lamps(3));
  tw::testing::run_for(*clock_, *jobs_, 24h);
  EXPECT_EQ(report(), "product,quantity\n\"lamp\",3\n");
}

TEST_F(SalesService, ReadsWhatSpreadsheetsWrite) {
  import(
      "\xEF\xBB\xBF\"Quantity\",note,Product\r\n"
      "500,,\"Bolts, 6 mm\"\r\n"
      "\r\n,,\r\n"
      "1,\"two\r\nlines\",\"Monitor 27\"\"\"\r\n"
      "\"-20\",,\"Bolts, 6 mm\"\r\n"
      "3,,Café table");
  EXPECT_EQ(report(), "product,quantity\n\"Bolts, 6 mm\",480\n\"Café table\",3\n\"Monitor 27\"\"\",1\n");
}

TEST_F(SalesService, NamesTheBadLineAndWritesNoReport) {
  const std::pair<std::string, std::string> cases[] = {
      {"", ":1: the header needs one column \"product\""},
      {"product;quantity\n", ":1: the header needs one column \"product\", with commas"},
      {"product,quantity\r\n\"a\nb\",1\r\nc,1.5\r\n", ":4: the quantity \"1.5\" is not a whole number"},
      {"product,quantity\na,1,000\n", ":2: 3 fields, where the header has 2"},
      {"product,quantity\n,1\n", ":2: the product is empty"},
      {"product,quantity\n27\" monitor,1\n", ":2: a quote is out of place"},
      {"product,quantity\n\"a,1\n", ":2: a quote is never closed"},
      {"product,quantity\n\"" + std::string(2 << 20, 'a'), ":2: the row is over 1 MiB"},
  };
  for (const auto& [text, cause] : cases) {
    import(text);
    const tw::JobInfo job = latest("import-file");
    EXPECT_EQ(job.state, tw::JobState::failed) << cause;
    EXPECT_NE(job.error.find(file() + cause), std::string::npos) << job.error;
    EXPECT_EQ(latest("write-report").reason, tw::Reason::prerequisite) << cause;
  }
}

TEST_F(SalesService, ResumesAfterARestartWithoutReadingStoredRowsAgain) {
  const tw::JobId workflow = fail_half_way();
  jobs_.reset();

  // It passes for the same file, whose first row is now bad and whose last is good.
  const fs::file_time_type modified = fs::last_write_time(file());
  std::string text = lamps(15'001);
  text[text.find('1')] = '?';
  write(text);
  fs::last_write_time(file(), modified);

  open();
  jobs_->retry(workflow);
  tw::testing::run_until_idle(*jobs_);
  EXPECT_EQ(report(), "product,quantity\n\"lamp\",15001\n");
}

TEST_F(SalesService, StartsOverWhenTheFileHasChanged) {
  const tw::JobId workflow = fail_half_way();
  const fs::file_time_type modified = fs::last_write_time(file());
  write(lamps(7));
  fs::last_write_time(file(), modified + 1min);

  jobs_->retry(workflow);
  tw::testing::run_until_idle(*jobs_);
  EXPECT_EQ(report(), "product,quantity\n\"lamp\",7\n");
}

}  // namespace
