// How the march's rows come from memory, get their halos, and go back. This is all that a halo policy changes.
#include "March.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

std::string elementsOf(const Stream &stream) {
  return stream.rate == 1 ? "kCells" : fmt::format("{} * kCells", stream.rate);
}

} // namespace

/// The first element of a stream in the tile, `rows` on along the march and `middle` along the middle axis.
Code March::startOf(const Stream &stream, const Code &pointer, const Polynomial &rows, int middle) {
  Polynomial element = toPolynomial(stream.origin, 64);
  const std::array<Polynomial, 3> offsets = {0, rows * schedule_.direction, middle};
  for (size_t axis = 0; axis < corner_.size(); ++axis)
    element += toPolynomial(stream.strides.at(axis), 64) * (atom(corner_[axis]) + offsets.at(axis));
  return infix(pointer, "+", code(element, Type::I64));
}

Code March::strideOf(const Stream &stream, Axis axis) {
  return code(toPolynomial(stream.strides.at(axis), 64) * (axis == kMarch ? schedule_.direction : 1), Type::I64);
}

Code March::declareRow(const Stream &stream, bool forAllMiddleRows) {
  std::vector<Code> extents = {wordsFor(stream.rate)};
  if (forAllMiddleRows && hasMiddle_)
    extents.insert(extents.begin(), "kMiddleRows");
  return writer_.declare(
      {std::string(cudaNameOf(isPaired_ ? Type::U32 : stream.type)), stream.array->name + "_row", {}, extents});
}

Code March::isWarm(int warmUp) {
  return warmUp == schedule_.warmUp ? "true" : infix(code(atom(row_)), ">=", number(-warmUp));
}

void March::eachWindowRow(size_t stage, int first, int count, const std::function<void(const Code &)> &action) {
  const int place = first - graph_.stages[stage].reach[kMiddle].min;
  hasMiddle_ ? writer_.forEach("m", number(place), number(place + count), action) : action("0");
}

void March::openSource(size_t number) {
  const Stage &stage = graph_.stages[number];
  const Intake &intake = schedule_.stages[number];
  if (stage.element) {
    if (schedule_.loadsEarly)
      loadElements(number,
                   early_[number] =
                       writer_.declare({variableTypeOf(stage.type), stage.array->name + "_loaded", {}, {"kCells"}}),
                   intake.lead - schedule_.warmUp);
    return;
  }
  const Polynomial warmUp = graph_.repeats ? depth_ * schedule_.warmUp : intake.warmUp;
  const int middleRows = loadedRowsOf(graph_, stage, schedule_);
  std::vector<Code> arguments = {startOf(stage, *writer_.find(stage.array), depth_ * intake.lead - warmUp,
                                         loadsHalo_ ? stage.reach[kMiddle].min : 0),
                                 strideOf(stage, kMarch), code(atom(rows_) + warmUp), arguments_.spans.at(stage.array)};
  if (hasMiddle_)
    arguments.push_back(strideOf(stage, kMiddle));

  const Code element = std::string(cudaNameOf(stage.type));
  std::string type;
  if (queueBytesOf(graph_, stage, schedule_) > 0) {
    int place = 0;
    for (size_t i = 0; i < number; ++i)
      place += queueBytesOf(graph_, graph_.stages[i], schedule_);
    type = instanceOf("RowQueue",
                      {element, "kCells", labelled("MiddleRows", middleRows), labelled("Ahead", schedule_.queue)});
    arguments.insert(arguments.begin(), {plus(shared_, place), tile_.dot("warp"), tile_.dot("columns")});
  } else {
    std::vector<Code> window = {elementsOf(stage), labelled("Left", loadsHalo_ ? stage.left() : 0),
                                labelled("Right", loadsHalo_ ? stage.right() : 0)};
    if (hasMiddle_)
      window.push_back(labelled("MiddleRows", middleRows));
    std::vector<Code> parameters = {element, instanceOf("Window", window)};
    if (marches_ && (schedule_.lookAhead || schedule_.loadsEarly))
      parameters.insert(parameters.end(), {labelled("LookAhead", schedule_.lookAhead),
                                           labelled("Early", schedule_.loadsEarly ? "true" : "false")});
    type = instanceOf("RowReader", parameters);
  }
  Source &source = sources_[number] = {writer_.declare({type, stage.array->name + "_rows", {}, {}, arguments})};
  if (loadsHalo_ && intake.shuffled && intake.shuffled->min > 0)
    source.waiting = writer_.declare(
        {type + "::Rows", stage.array->name + "_loaded", braces({}), {systole::number(intake.shuffled->min + 1)}});
}

void March::openSink(const Output &output) {
  const auto elements = [&](const char *cell) {
    return output.rate == 1 ? tile_.dot(cell) : infix(number(output.rate), "*", tile_.dot(cell));
  };
  const Code pointer = graph_.repeats ? arguments_.targets.at(output.array) : *writer_.find(output.array);
  std::vector<Code> arguments = {startOf(output, pointer, 0, 0), strideOf(output, kMarch)};
  std::vector<Code> parameters = {std::string(cudaNameOf(output.type)), elementsOf(output)};
  if (loadsHalo_) {
    arguments.insert(arguments.end(), {elements("firstCell"), elements("endCell")});
    parameters.push_back(labelled("Warps", schedule_.warps));
  } else {
    arguments.insert(arguments.begin(), output.rate == 1 ? tile_ : tile_.dot("inElements")(number(output.rate)));
  }
  if (hasMiddle_)
    arguments.push_back(strideOf(output, kMiddle));
  if (hasMiddle_ && !loadsHalo_)
    parameters.emplace_back("kMiddleRows");
  if (!hasMiddle_ && graph_.isSideBySide())
    parameters.insert(parameters.end(), {labelled("MiddleRows", 0), labelled("Warps", schedule_.warps)});
  if (output.hasFringes) {
    if (hasMiddle_)
      parameters.push_back(labelled("Warps", schedule_.warps));
    else
      arguments.push_back(labelled("middleStride", 0));
    parameters.emplace_back(instanceOf("Aside", {parameters[0], "kCells", number(std::ssize(graph_.axes))}));
    arguments.push_back(braces({startOf(output, arguments_.asides.at(output.array), 0, 0), arguments_.core}));
  }
  sinks_[&output - graph_.outputs.data()] = writer_.declare({instanceOf(loadsHalo_  ? "RowWriter"
                                                                        : isPacked_ ? "PackedWriter"
                                                                                    : "TileWriter",
                                                                        parameters),
                                                             output.array->name + "_results",
                                                             {},
                                                             {},
                                                             arguments});
}

/// In shared memory, the queues are followed by each stage's seams and border, for all time steps.
Polynomial March::sharedPlaceOf(size_t stage) const {
  int bytes = 0;
  for (size_t i = 0; i < stage; ++i)
    bytes += seamBytesOf(graph_, graph_.stages[i], schedule_) + borderBytesOf(graph_, graph_.stages[i], schedule_);
  return depth_ * bytes + size_.queueBytes;
}

void March::openBorder(size_t number) {
  const Stage &stage = graph_.stages[number];
  std::vector<Code> turns;
  for (const Expr array : rotationOf(stage.array, arguments_.loop))
    turns.push_back(braces({*writer_.find(array), arguments_.spans.at(array)}));
  const auto reach = [&](const char *name, Axis axis) {
    return labelled(name, borderWidthOf(graph_, schedule_, axis));
  };
  const std::string shape =
      instanceOf("BorderShape", {"kCells", "kMiddleRows", labelled("Warps", schedule_.warps), reach("LaneReach", kLane),
                                 reach("MarchReach", kMarch), reach("MiddleReach", kMiddle),
                                 labelled("Ahead", copiedAhead(schedule_))});
  // The last step's outputs are stored only inside the border.
  const bool isOnlyOutput = graph_.repeats && schedule_.steps > 1 && stage.cone.isPoint();
  const Polynomial firstRow = (depth_ - 1) * lag_ + schedule_.stages[number].lead - depth_ * schedule_.warmUp;
  borders_[number] = writer_.declare(
      {instanceOf("Border",
                  {std::string(cudaNameOf(stage.type)), shape, labelled("Steps", code(depth_ - (isOnlyOutput ? 1 : 0))),
                   labelled("Turns", std::ssize(turns))}),
       stage.array->name + "_border",
       {},
       {},
       {infix(shared_, "+", code(sharedPlaceOf(number) + depth_ * seamBytesOf(graph_, stage, schedule_))), tile_,
        braces(turns),
        braces({labelled("firstRow", code(firstRow)), labelled("lag", lag_), strideOf(stage, kMarch),
                strideOf(stage, kMiddle)},
               "BorderRows")}});
}

void March::restoreBorder(size_t number) {
  const Stage &stage = graph_.stages[number];
  if (stage.hasBorder)
    writer_.add(Perform{borders_.at(number).dot(fmt::format("template restore<{}>", stage.left()))(
        plus(windows_[number]["0"], -stage.reach[kMiddle].min), graph_.repeats ? stepCounter_ : "0",
        code(present_ + schedule_.stages[number].lead))});
}

/// Each step of a time loop takes these rows, and leaves its own results in them.
void March::feedRows() {
  for (auto &[stage, source] : sources_) {
    const Code loaded = writer_.let("auto", graph_.stages[stage].array->name + "_loaded", source.reader.dot("next")());
    const Code row = source.fed.emplace(declareRow(graph_.stages[stage], true));
    eachMiddleRow([&] {
      writer_.forEach("c", "0", words_,
                      [&](const Code &c) { writer_.add(Assign{inMiddle(row)[c], ownWord(loaded[middle()], c)}); });
    });
  }
  for (const Output &output : graph_.outputs)
    results_.push_back(output.feeds ? sources_.at(*output.feeds).fed.value() : declareRow(output, true));
  writer_.paragraph();
}

void March::loadElements(size_t stage, const Code &into, const Polynomial &row) {
  const Stage &shape = graph_.stages[stage];
  writer_.forEach("c", "0", "kCells", [&](const Code &c) {
    enterCell(c, row, shape.cone);
    writer_.add(Assign{into[c], Evaluator(writer_, plan_, {shape.element}).assigned(shape.element)});
  });
}

void March::takeInElements(size_t stage) {
  const Polynomial row = present_ + schedule_.stages[stage].lead;
  const Code newest = windowRow(stage, 0, "0");
  if (!schedule_.loadsEarly) {
    loadElements(stage, newest, row);
    return exchangeHalo(stage);
  }
  writer_.forEach("c", "0", "kCells", [&](const Code &c) { writer_.add(Assign{newest[c], early_.at(stage)[c]}); });
  exchangeHalo(stage);
  loadElements(stage, early_.at(stage), row + 1);
}

void March::takeIn(size_t number) {
  const Stage &stage = graph_.stages[number];
  if (stage.element)
    return takeInElements(number);
  const auto &[reader, waiting, fed] = sources_.at(number);
  writer_.when(fed ? "true" : isWarm(schedule_.stages[number].warmUp), [&] {
    const Code newest = fed       ? *fed
                        : waiting ? (*waiting)["0"]
                                  : writer_.let("auto", stage.array->name + "_loaded", reader.dot("next")());
    if (waiting)
      writer_.add(Assign{newest, reader.dot("next")()});
    const int skipped = loadsHalo_ ? 0 : -stage.reach[kMiddle].min; // the rows that other warps provide
    const auto copyRow = [&](const Code &middle) {
      writer_.forEach("i", "0", wordsFor(stage.rate), [&](const Code &i) {
        writer_.add(Assign{windowRow(number, 0, plus(middle, skipped))[plus(i, stage.left())],
                           fed ? (hasMiddle_ ? newest[middle] : newest)[i] : ownWord(newest[middle], i)});
      });
    };
    hasMiddle_ ? writer_.forEach("m", "0", systole::number(loadedRowsOf(graph_, stage, schedule_)), copyRow)
               : copyRow("0");
    loadsHalo_ ? shuffleLoadedHalo(number, newest) : exchangeHalo(number);
  });
}

void March::shuffleLoadedHalo(size_t stage, const Code &newest) {
  const Stage &shape = graph_.stages[stage];
  const std::optional<Reach> &ages = schedule_.stages[stage].shuffled;
  if (!ages)
    return;
  const std::optional<Code> &waiting = sources_.at(stage).waiting;
  const Code ripe = waiting ? (*waiting)[number(ages->min)] : newest, own = wordsFor(shape.rate);
  const Reach rows = shape.shuffledRows;
  eachWindowRow(stage, rows.min, schedule_.middleRows + rows.width() - 1, [&](const Code &middle) {
    const Code row = windowRow(stage, ages->min, middle);
    const auto element = [&](const Code &i) {
      return Code("__shfl_sync")("kAllLanes", ripe[middle].dot("offer")(i), ripe[middle].dot("holder")(i));
    };
    if (isPaired_)
      return fillPairedHalo(shape, row, [&](const Code &i, bool isLeft, const Code &inner) {
        return isLeft ? Code("pair::join")(element(i), inner)
                      : Code("pair::between")(inner, element(infix(i, "+", own)));
      });
    const auto shuffle = [&](const Code &i) { writer_.add(Assign{row[plus(i, shape.left())], element(i)}); };
    writer_.forEach("i", number(-shape.left()), "0", shuffle);
    writer_.forEach("i", own, plus(own, shape.right()), shuffle);
  });
}

/// A pair in the halo shares a cell with the one that lies a lane's own pairs further in, so that must be there first.
void March::fillPairedHalo(const Stage &stage, const Code &row, const HaloFiller &word) {
  const int left = stage.left(), own = schedule_.cells / 2 * stage.rate;
  const auto fill = [&](int first, int end, bool isLeft) {
    writer_.forEach("i", number(first), number(end), [&](const Code &i) {
      writer_.add(Assign{row[plus(i, left)], word(i, isLeft, row[plus(i, left + (isLeft ? own : -own))])});
    });
  };
  for (int done = 0; done < left; done += own)
    fill(std::max(-left, -done - own), -done, true);
  fill(own, own + stage.right(), false);
}

/// Completes a stage's window with what the lanes and warps beside have.
void March::exchangeHalo(size_t stage) {
  const Stage &shape = graph_.stages[stage];
  if (const int bytes = seamBytesOf(graph_, shape, schedule_); bytes > 0) {
    const Polynomial place = sharedPlaceOf(stage) + (graph_.repeats ? atom(step_) * bytes : 0);
    const Code exchange =
        instanceOf("exchangeSeam", {variableTypeOf(shape.type), "kCells", labelled("Left", shape.left()),
                                    labelled("Before", -shape.reach[kMiddle].min), "kMiddleRows",
                                    labelled("After", shape.reach[kMiddle].max), labelled("Warps", schedule_.warps)});
    writer_.add(Perform{exchange(infix(shared_, "+", code(place)), tile_.dot("warp"), code(atom(row_)),
                                 windows_[stage]["0"], windows_[stage]["1"])});
  }
  const std::optional<Reach> &ages = schedule_.stages[stage].shuffled;
  if (!ages)
    return;
  const int left = shape.left(), cells = schedule_.cells * shape.rate;
  const auto shuffleRow = [&](const Code &row) {
    if (isPaired_)
      return fillPairedHalo(shape, row, [](const Code &, bool isLeft, const Code &inner) {
        const Code beside = Code(isLeft ? "__shfl_up_sync" : "__shfl_down_sync")("kAllLanes", inner, "1");
        return isLeft ? Code("pair::between")(beside, inner) : Code("pair::between")(inner, beside);
      });
    const auto fill = [&](const char *function, int first, int end, int lanes, int shift) {
      writer_.forEach("i", number(first), number(end), [&](const Code &i) {
        writer_.add(Assign{row[i], Code(function)("kAllLanes", row[plus(i, shift)], number(lanes))});
      });
    };
    for (int lanes = 1, done = 0; done < left; ++lanes, done += cells)
      fill("__shfl_up_sync", std::max(left - done - cells, 0), left - done, lanes, lanes * cells);
    for (int lanes = 1, done = 0; done < shape.right(); ++lanes, done += cells)
      fill("__shfl_down_sync", left + cells + done, left + cells + std::min(done + cells, shape.right()), lanes,
           -lanes * cells);
  };
  const auto shuffle = [&](int first, int count, int age) {
    if (count > 0)
      eachWindowRow(stage, first, count, [&](const Code &middle) { shuffleRow(windowRow(stage, age, middle)); });
  };
  const Reach rows = shape.shuffledRows;
  if (ages->min > 0)
    return shuffle(rows.min, schedule_.middleRows + rows.width() - 1, ages->min);
  // The seams come a row late.
  shuffle(0, schedule_.middleRows, 0);
  shuffle(rows.min, -rows.min, 1);
  shuffle(schedule_.middleRows, rows.max, 1);
}

void March::storeRowByRow() {
  std::vector<Code> rows;
  rows.reserve(graph_.outputs.size());
  for (const Output &output : graph_.outputs)
    rows.push_back(declareRow(output, false));
  computeCells({0, resultsOf(graph_)}, [&](Evaluator &evaluate) {
    for (size_t i = 0; i < rows.size(); ++i)
      assignCell(rows[i], graph_.outputs[i], evaluate);
    evaluate.accumulate(graph_.terms, active_);
    evaluate.store(graph_.stores, active_);
  });
  for (const auto &[output, sink] : sinks_)
    writer_.add(Perform{hasMiddle_ ? sink.dot("store")(rows[output], middle()) : sink.dot("store")(rows[output])});
}

void March::storeSureRow() {
  const Code row = code(present_), &sureRows = arguments_.sureRows;
  if (const Expr isInDoubt = graph_.packing.isInDoubt)
    eachCell({0, {isInDoubt}}, [&](Evaluator &evaluate) {
      evaluate.when(isInDoubt, [&] { writer_.add(Assign{sureRows, Code("min")(sureRows, row)}); });
    });
  writer_.when(infix(row, "<", sureRows), [&] { storeRowByRow(); });
}

void March::finishRow() {
  writer_.paragraph();
  isWarm_ = true;
  writer_.when(isWarm(0), [&] {
    if (isPacked_)
      return storeSureRow();
    if (loadsHalo_) {
      eachMiddleRow([&] {
        writer_.when(schedule_.middleRows > 1 ? infix(middle(), "<", tile_.dot("middleRows")) : "true",
                     [&] { storeRowByRow(); });
      });
      for (const auto &[output, sink] : marches_ ? sinks_ : std::map<size_t, Code>{})
        writer_.add(Perform{sink.dot("advance")()});
      return;
    }
    if (!graph_.repeats) {
      for (const Output &output : graph_.outputs)
        results_.push_back(declareRow(output, true));
      computeResults();
    }
    if (graph_.isSideBySide()) {
      writer_.add(Comment{"The warps beside have loaded the row that this one now overwrites."});
      writer_.add(Perform{Code("__syncthreads")()});
    }
    for (const auto &[output, sink] : sinks_)
      writer_.add(Perform{sink.dot("store")(results_[output])});
  });
}

/// Waits for what the next row takes from shared memory, which was asked for `ahead` rows before that.
void March::synchronise(int ahead, bool hasSeams) {
  if (size_.queueBytes > 0 || !borders_.empty())
    writer_.add(Perform{Code(fmt::format("receiveRows<{}>", ahead))()});
  if (!hasSeams && borders_.empty())
    return;
  writer_.add(Comment{hasSeams ? "The next row fetches the seams that this one has published."
                               : "Each thread has copied some of the border for the others."});
  writer_.add(Perform{Code("__syncthreads")()});
}

} // namespace systole
