#include "service.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <fstream>
#include <iomanip>

#include "csv_reader.hpp"
#include "database.hpp"

namespace sales {
namespace {

namespace fs = std::filesystem;
namespace tw = taskwell;

constexpr std::size_t batch_size = 10'000;

struct Checkpoint {
  std::int64_t modified = 0;  // of the file: a position means nothing in another version
  Position position;
  std::int64_t rows = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, modified, position, rows)

struct Columns {
  std::size_t count = 0;
  std::size_t product = 0;
  std::size_t quantity = 0;
};

Columns read_header(CsvReader& reader) {
  const CsvReader::Row names = reader.next();
  const auto column = [&](const std::string& wanted) -> std::size_t {
    const auto matches = [&](const std::string& name) {
      return std::ranges::equal(name, wanted, {}, [](unsigned char letter) { return std::tolower(letter); });
    };
    if (std::ranges::count_if(names, matches) != 1) {
      reader.refuse("the header needs one column \"" + wanted + "\", with commas between the columns");
    }
    return std::ranges::find_if(names, matches) - names.begin();
  };
  return {.count = names.size(), .product = column("product"), .quantity = column("quantity")};
}

std::vector<Sale> read_batch(CsvReader& reader, const Columns& columns) {
  std::vector<Sale> batch;
  while (batch.size() < batch_size) {
    const CsvReader::Row row = reader.next();
    if (row.empty()) break;
    if (row.size() != columns.count) {
      reader.refuse(std::to_string(row.size()) + " fields, where the header has " +
                    std::to_string(columns.count));
    }
    Sale sale{.offset = reader.position().offset, .product = row[columns.product]};
    if (sale.product.empty()) reader.refuse("the product is empty");
    const std::string& text = row[columns.quantity];
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), sale.quantity);
    if (error != std::errc{} || end != text.data() + text.size()) {
      reader.refuse("the quantity \"" + text + "\" is not a whole number of 32 bits");
    }
    batch.push_back(std::move(sale));
  }
  return batch;
}

Imported import_sales(tw::Context& ctx, Database database, const std::string& path) {
  const std::int64_t id = ctx.job_id().value();
  CsvReader reader{path};
  const Columns columns = read_header(reader);
  ctx.set_total(static_cast<std::int64_t>(fs::file_size(path)));

  // After a restart, go on from the last batch.
  Checkpoint state{.modified = fs::last_write_time(path).time_since_epoch().count()};
  if (const auto last = ctx.last_checkpoint<Checkpoint>(); last && last->modified == state.modified) {
    state = *last;
    reader.seek(state.position);
  } else {
    database.forget(id);
  }

  while (!ctx.should_stop()) {
    const std::vector<Sale> batch = read_batch(reader, columns);
    database.add(id, batch);
    state.position = reader.position();
    state.rows += std::ssize(batch);
    ctx.checkpoint(state);
    ctx.set_done(state.position.offset, std::to_string(state.rows) + " rows");
    if (batch.size() < batch_size) break;
  }
  return {.id = id, .rows = state.rows};
}

void report_totals(tw::Context& ctx, Database database) {
  std::ofstream report{ctx.output_file("report.csv")};
  report.exceptions(std::ios::failbit | std::ios::badbit);
  report << "product,quantity\n";
  database.totals(ctx.result_of(import_file).id, [&](const std::string& product, std::int64_t total) {
    report << std::quoted(product, '"', '"') << ',' << total << '\n';
    ctx.advance(1, product);
  });
  report.close();
}

tw::Workflow plan(const std::string& path) {
  tw::Workflow workflow{"sales"};
  workflow.step("import", import_file, path).step("report", write_report, {}, {"import"});
  return workflow;
}

}  // namespace

void set_up(tw::Scheduler& jobs, const fs::path& database, const std::string& nightly_file) {
  jobs.handle(import_file,
              [database](tw::Context& ctx, const std::string& path) {
                return import_sales(ctx, Database{database}, path);
              },
              {.max_attempts = 3});
  jobs.handle(write_report,
              [database](tw::Context& ctx, tw::NoArgs) { report_totals(ctx, Database{database}); },
              {.max_attempts = 3});
  jobs.handle_workflow(import_and_report, plan);
  jobs.trigger("nightly-sales", import_and_report, nightly_file, {.schedule = tw::cron("0 2 * * *", "UTC")});
}

}  // namespace sales
