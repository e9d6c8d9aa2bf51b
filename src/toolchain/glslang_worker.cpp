// lanewise-glslang-worker VERSION: keeps glslang loaded between an editor's compiles.
//
// Nearly all of glslangValidator's time goes to declaring GLSL's built-in names, which its library
// does only once. This does what that program does with the options that lanewise gives it. It is
// in C++ because glslang's C interface has no include folders before version 13.
//
// VERSION is what the user's glslangValidator says of itself. A request on standard input is that
// program's arguments, each ending in a zero byte, and then one more zero. The answer on standard
// error is `+` and a zero byte once the SPIR-V is written. It is `-` and a zero byte if the program
// itself has to be run: for another version, an unknown option, or a shader with an error.

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <fstream>
#include <iostream>
#include <list>
#include <map>
#include <sstream>

namespace
{

using namespace glslang;

struct target {
    EShTargetClientVersion vulkan;
    EShTargetLanguageVersion spirv;
};

const std::map<std::string, target> TARGETS = {
    {"vulkan1.0", {EShTargetVulkan_1_0, EShTargetSpv_1_0}},
    {"vulkan1.1", {EShTargetVulkan_1_1, EShTargetSpv_1_3}},
    {"vulkan1.2", {EShTargetVulkan_1_2, EShTargetSpv_1_5}},
    {"vulkan1.3", {EShTargetVulkan_1_3, EShTargetSpv_1_6}},
};

const std::map<std::string, EShLanguage> STAGES = {
    {"vert", EShLangVertex},      {"tesc", EShLangTessControl}, {"tese", EShLangTessEvaluation},
    {"geom", EShLangGeometry},    {"frag", EShLangFragment},    {"comp", EShLangCompute},
    {"rgen", EShLangRayGen},      {"rint", EShLangIntersect},   {"rahit", EShLangAnyHit},
    {"rchit", EShLangClosestHit}, {"rmiss", EShLangMiss},       {"rcall", EShLangCallable},
    {"task", EShLangTask},        {"mesh", EShLangMesh},
};

// The only options without a value that a request may have, in their order.
const char FLAGS[] = "-V -R -r -g -Od --auto-map-bindings --auto-map-locations --quiet ";

struct request {
    std::string flags, preamble, environment, stage, source, output;
    std::vector<std::string> search;
};

bool read_file(const std::string &path, std::string &text)
{
    std::ifstream file(path, std::ios::binary);
    std::ostringstream all;
    all << file.rdbuf();
    text = all.str();
    return file.is_open();
}

// Looks beside each file that is being included, from the innermost out, and then in the -I
// folders.
class includer : public TShader::Includer
{
  public:
    explicit includer(const std::vector<std::string> &search)
        : folders(search.rbegin(), search.rend()), given(search.size())
    {
    }

    IncludeResult *includeLocal(const char *name, const char *from, size_t depth) override
    {
        std::string includer_path = from;
        size_t slash = includer_path.find_last_of('/');
        folders.resize(given + depth);
        folders.back() = slash == std::string::npos ? "." : includer_path.substr(0, slash);
        for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
            std::string path = *folder + '/' + name, &text = *texts.emplace(texts.end());
            if (read_file(path, text))
                return new IncludeResult(path, text.data(), text.size(), nullptr);
        }
        return nullptr;
    }

    void releaseInclude(IncludeResult *result) override
    {
        delete result;
    }

  private:
    std::vector<std::string> folders;
    size_t given;
    std::list<std::string> texts;
};

bool compile(const request &r)
{
    std::string text;
    if (r.flags != FLAGS || !TARGETS.count(r.environment) || !STAGES.count(r.stage) ||
        !read_file(r.source, text))
        return false;
    EShLanguage stage = STAGES.at(r.stage);
    auto messages =
        EShMessages(EShMsgRelaxedErrors | EShMsgSpvRules | EShMsgVulkanRules | EShMsgDebugInfo);
    const char *code = text.c_str(), *name = r.source.c_str();
    TShader shader(stage);
    shader.setStringsWithLengthsAndNames(&code, nullptr, &name, 1);
    shader.setPreamble(r.preamble.c_str());
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    shader.setEnvInput(EShSourceGlsl, stage, EShClientVulkan, 100);
    shader.setEnvClient(EShClientVulkan, TARGETS.at(r.environment).vulkan);
    shader.setEnvTarget(EShTargetSpv, TARGETS.at(r.environment).spirv);
    shader.setEnvInputVulkanRulesRelaxed();
    includer includes(r.search);
    if (!shader.parse(GetDefaultResources(), 100, false, messages, includes))
        return false;
    TProgram program;
    program.addShader(&shader);
    if (!program.link(messages) || !program.mapIO())
        return false;
    SpvOptions options;
    options.generateDebugInfo = options.disableOptimizer = true;
    std::vector<unsigned> words;
    spv::SpvBuildLogger logger;
    GlslangToSpv(*program.getIntermediate(stage), words, &logger, &options);
    std::ofstream file(r.output, std::ios::binary);
    file.write(reinterpret_cast<const char *>(words.data()),
               std::streamsize(words.size() * sizeof words[0]));
    return file.flush().good();
}

// Returns false at the end of the input.
bool read_request(request &r)
{
    const std::map<std::string, std::string *> valued = {
        {"--target-env", &r.environment}, {"-S", &r.stage}, {"-o", &r.output}};
    for (std::string word; std::getline(std::cin, word, '\0') && !word.empty();) {
        size_t equals = word.find('=');
        if (valued.count(word))
            std::getline(std::cin, *valued.at(word), '\0');
        else if (word.rfind("-D", 0) == 0 && equals != std::string::npos)
            r.preamble += "#define " + word.replace(equals, 1, " ").substr(2) + '\n';
        else if (word.rfind("-I", 0) == 0)
            r.search.push_back(word.substr(2));
        else if (word[0] == '-')
            r.flags += word + ' ';
        else
            r.source = word;
    }
    return std::cin.good();
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 2) {
        std::cerr << "lanewise-glslang-worker is started by lanewise, and is of no use by hand\n";
        return 2;
    }
    Version own = GetVersion();
    std::ostringstream version;
    version << ':' << own.major << '.' << own.minor << '.' << own.patch << own.flavor << '\n';
    bool is_same = (std::string(argv[1]) + '\n').find(version.str()) != std::string::npos;
    InitializeProcess();
    for (request r; read_request(r); r = request())
        std::cerr.write(is_same && compile(r) ? "+" : "-", 2);
    return 0;
}
