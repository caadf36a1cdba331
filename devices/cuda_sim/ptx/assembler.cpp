#include "devices/cuda_sim/ptx/assembler.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "devices/cuda_sim/ptx/addresses.hpp"
#include "devices/cuda_sim/ptx/instructions/instructions.hpp"

namespace opconform::ptx {
namespace {

// A register, or the address and size of a variable.
struct Symbol {
  Operand operand;
  uint64_t bytes = 0;
};
using Scope = std::map<std::string, Symbol, std::less<>>;

struct Function {
  std::optional<uint64_t> entry;  // Unknown while it is being assembled.
  Operand return_address;
  std::vector<Symbol> results;
  std::vector<Symbol> parameters;
};

// What the functions of one program share.
struct Linker {
  Module& module;
  Program program;
  std::map<std::string_view, Function> functions;
  Scope outermost;
};

Scope special_registers() {
  Scope scope{{"_", {{kDiscarded}}}, {"%laneid", {{kLane}}}, {"WARP_SZ", {{kZero, kWarpSize}}}};
  for (const auto& [name, x] : {std::pair{"%tid.", kThreadIndex},
                                {"%ntid.", kBlockSize},
                                {"%ctaid.", kBlockIndex},
                                {"%nctaid.", kGridSize}}) {
    for (uint32_t axis = 0; axis < 3; ++axis) scope[std::string(name) + "xyz"[axis]] = {{x + axis}};
  }
  return scope;
}

class FunctionAssembler {
 public:
  FunctionAssembler(Linker& linker, std::string_view name)
      : linker_(linker),
        program_(linker.program),
        function_(linker.functions[name]),
        cursor_(linker.module.definition(name)) {}

  uint64_t assemble() {
    read_signature();
    cursor_.expect("{");
    scopes_.emplace_back();
    while (scopes_.size() > 1) read_statement();
    emit_return({});
    // The functions that it calls are in the program by now, so its own code goes after theirs.
    const uint64_t entry = program_.code.size();
    for (const auto& [branch, label] : branches_) {
      if (!labels_.contains(label)) refuse("the label " + std::string(label));
      code_[branch].operand[0].constant = entry + labels_.at(label);
    }
    program_.code.insert(program_.code.end(), code_.begin(), code_.end());
    function_.entry = entry;
    return entry;
  }

 private:
  void read_signature() {
    is_kernel_ = cursor_.take(".entry");
    if (!is_kernel_) cursor_.expect(".func");
    function_.return_address = {program_.registers++};
    function_.results = read_parameters();
    cursor_.next();
    function_.parameters = read_parameters();
    while (cursor_.peek() != "{") {
      const std::string_view directive = cursor_.next();
      if (directive != ".maxntid" && directive != ".minnctapersm" && directive != ".maxnreg")
        refuse(directive);
      uint64_t product = cursor_.number();
      while (cursor_.take(",")) product *= cursor_.number();
      if (directive == ".maxntid") program_.most_threads = product;
    }
  }

  std::vector<Symbol> read_parameters() {
    std::vector<Symbol> symbols;
    if (!cursor_.take("(")) return symbols;
    while (!cursor_.take(")")) {
      cursor_.expect(".param");
      const Symbol& symbol = symbols.emplace_back(
          declare(scopes_.back(), is_kernel_ ? Space::kParameters : Space::kLocal, cursor_));
      if (is_kernel_) {
        program_.parameters.push_back(
            {symbol.operand.constant - window_of(Space::kParameters), symbol.bytes});
      }
      cursor_.take(",");
    }
    return symbols;
  }

  Symbol declare(Scope& scope, Space space, Cursor& cursor) {
    const Variable variable = read_variable(cursor);
    uint64_t& used = space == Space::kShared  ? program_.shared_bytes
                     : space == Space::kLocal ? program_.local_bytes
                                              : program_.parameter_bytes;
    const uint64_t offset =
        (used + variable.alignment - 1) / variable.alignment * variable.alignment;
    used = offset + variable.bytes;
    // nvcc keeps addresses of shared memory in 32 bits.
    const uint64_t address = offset + (space == Space::kShared ? 0 : window_of(space));
    return scope[std::string(variable.name)] = {{kZero, address}, variable.bytes};
  }

  void declare_registers() {
    type_named(cursor_.next().substr(1));
    do {
      const std::string name(cursor_.next());
      if (cursor_.take("<")) {
        for (uint64_t i = 0, count = cursor_.number(); i < count; ++i)
          scopes_.back()[name + std::to_string(i)] = {{program_.registers++}};
        cursor_.expect(">");
      } else {
        scopes_.back()[name] = {{program_.registers++}};
      }
    } while (cursor_.take(","));
  }

  Symbol look_up(std::string_view name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    if (const auto found = linker_.outermost.find(name); found != linker_.outermost.end())
      return found->second;
    Cursor definition = linker_.module.definition(name);
    if (definition.take(".shared")) return declare(linker_.outermost, Space::kShared, definition);
    return {{kZero, linker_.module.address_of_global(name)}};
  }

  void read_statement() {
    if (cursor_.take("{")) {
      scopes_.emplace_back();
    } else if (cursor_.take("}")) {
      scopes_.pop_back();
    } else if (cursor_.take(".pragma")) {
      cursor_.skip_past(";");
    } else if (cursor_.take(".reg")) {
      declare_registers();
    } else if (cursor_.take(".local") || cursor_.take(".param")) {
      declare(scopes_.back(), Space::kLocal, cursor_);
    } else if (cursor_.take(".shared")) {
      declare(scopes_.back(), Space::kShared, cursor_);
    } else if (!cursor_.take(";")) {
      read_label_or_instruction();
    }
  }

  void read_label_or_instruction() {
    Instruction guarded;
    if (cursor_.take("@")) {
      guarded.runs_if = !cursor_.take("!");
      guarded.guard = look_up(cursor_.next()).operand.slot;
    }
    const std::string_view word = guarded.opcode = cursor_.next();
    if (cursor_.take(":")) {
      if (!labels_.emplace(word, code_.size()).second) refuse("two labels " + std::string(word));
    } else if (word == "bra" || word == "bra.uni") {
      branches_.emplace_back(code_.size(), cursor_.next());
      emit(guarded, jump_operation(), {});
    } else if (word == "call" || word == "call.uni") {
      read_call(guarded);
    } else if (word == "ret") {
      emit_return(guarded);
    } else {
      OperandList list;
      const std::vector<Operand> operands = read_operands(list);
      emit(guarded, decode(word, list), operands);
    }
  }

  std::vector<Operand> read_operands(OperandList& list) {
    std::vector<Operand> operands;
    list.starts_with_vector = cursor_.peek() == "{";
    while (cursor_.peek() != ";") {
      if (cursor_.take(",") || cursor_.take("|") || cursor_.take("{") || cursor_.take("}") ||
          cursor_.take("[") || cursor_.take("]"))
        continue;
      Operand& operand = operands.emplace_back();
      if (!is_number(cursor_.peek())) operand = look_up(cursor_.next()).operand;
      if (cursor_.take("+") || is_number(cursor_.peek())) operand.constant += cursor_.number();
    }
    list.count = operands.size();
    return operands;
  }

  std::vector<Symbol> read_arguments() {
    std::vector<Symbol> symbols;
    if (!cursor_.take("(")) return symbols;
    while (!cursor_.take(")")) {
      symbols.push_back(look_up(cursor_.next()));
      cursor_.take(",");
    }
    return symbols;
  }

  void read_call(const Instruction& guarded) {
    const std::vector<Symbol> results = read_arguments();
    cursor_.take(",");
    const std::string_view name = cursor_.next();
    cursor_.take(",");
    const std::vector<Symbol> arguments = read_arguments();
    if (!linker_.functions.contains(name)) FunctionAssembler(linker_, name).assemble();
    const Function& callee = linker_.functions.at(name);
    if (!callee.entry) refuse("recursion, as in " + std::string(name));
    emit_copies(guarded, callee.parameters, arguments);
    emit(guarded, call_operation(), {callee.return_address, {kZero, *callee.entry}});
    emit_copies(guarded, results, callee.results);
  }

  void emit_copies(const Instruction& guarded, const std::vector<Symbol>& targets,
                   const std::vector<Symbol>& sources) {
    if (!std::ranges::equal(targets, sources, {}, &Symbol::bytes, &Symbol::bytes))
      refuse("a call that does not match its function");
    for (size_t i = 0; i < targets.size(); ++i) {
      emit(guarded, copy_operation(),
           {targets[i].operand, sources[i].operand, {kZero, targets[i].bytes}});
    }
  }

  void emit_return(const Instruction& guarded) {
    if (is_kernel_) return emit(guarded, decode("exit", {}), {});
    emit(guarded, jump_operation(), {function_.return_address});
  }

  void emit(Instruction instruction, const Operation& operation,
            const std::vector<Operand>& operands) {
    static_cast<Operation&>(instruction) = operation;
    std::ranges::copy(operands, instruction.operand.begin());
    code_.push_back(instruction);
  }

  Linker& linker_;
  Program& program_;
  Function& function_;
  Cursor cursor_;
  bool is_kernel_ = false;
  std::vector<Scope> scopes_{1};
  std::vector<Instruction> code_;
  std::map<std::string_view, size_t> labels_;
  std::vector<std::pair<size_t, std::string_view>> branches_;
};

}  // namespace

Program assemble(Module& module, std::string_view kernel) {
  Linker linker{.module = module, .outermost = special_registers()};
  linker.program.entry = FunctionAssembler(linker, kernel).assemble();
  return std::move(linker.program);
}

}  // namespace opconform::ptx
